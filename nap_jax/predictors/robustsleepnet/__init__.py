"""RobustSleepNet (Guillot and Thorey 2021) in Flax, with the weights that its authors published."""
