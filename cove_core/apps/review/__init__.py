"""The page on which a person reviews a batch, and what their decisions teach."""
