"""The record, its header, and safe work on the files of a store."""
