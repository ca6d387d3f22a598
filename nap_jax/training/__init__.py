"""The one training loop, for NAP and for the predictors."""
