"""The runner behind conformance/run."""
