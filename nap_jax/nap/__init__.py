"""NAP: attention-based late fusion of stage probabilities. It sees only `Streams`."""
