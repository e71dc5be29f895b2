//! Facts, causes and rules over the model.
