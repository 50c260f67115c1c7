"""The estimators, their shared base and the shared co-training loop."""
