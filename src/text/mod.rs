//! Recognises times, ids and secrets in text, for prompts and key names alike.
