//! Named tensors from a safetensors file.

use anyhow::{Context, ensure};
use safetensors::{Dtype, SafeTensors};

pub struct Weights<'a>(pub SafeTensors<'a>);

impl<'a> Weights<'a> {
    /// The little-endian bytes of a tensor that must have this shape.
    pub fn bytes(&self, name: &str, shape: &[usize]) -> anyhow::Result<&'a [u8]> {
        let tensor = self.0.tensor(name).with_context(|| format!("no {name}"))?;
        ensure!(
            tensor.dtype() == Dtype::F32 && tensor.shape() == shape,
            "{name} is not 32-bit floats of the shape {shape:?}"
        );
        Ok(tensor.data())
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> anyhow::Result<Vec<f32>> {
        Ok(floats(self.bytes(name, shape)?).collect())
    }
}

pub fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}
