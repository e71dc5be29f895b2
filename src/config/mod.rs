//! Loads and evaluates a configuration into the model.
mod functions;
