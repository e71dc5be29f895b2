//! Reads a plan into the model.
