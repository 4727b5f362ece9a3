"""Random payloads that pad sparse tensors, their dense meaning, and a way to run them."""
