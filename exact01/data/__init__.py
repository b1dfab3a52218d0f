"""Tables, bundled instances and generators."""
