"""One reader for each container. Each lists its entries, and loads only those asked for."""
