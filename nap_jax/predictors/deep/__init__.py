"""The paper's base predictors, which users train: U-Sleep, DeepResNet and SleepTransformer."""
