"""SHAE: five stage experts and a global classifier, each on the features that its SHAP favours."""
