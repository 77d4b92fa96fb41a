"""Files from `torch.save`, read without torch and without running anything in them."""
