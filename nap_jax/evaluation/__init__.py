"""How well two scorings agree, and whether a difference is real."""
