"""From raw pairs to a model folder: data, then rules, then models, then tuning."""
