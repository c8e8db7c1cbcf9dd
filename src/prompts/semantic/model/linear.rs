//! A dense layer in 8-bit integers, in which nearly all of the model's time is spent.

use std::mem::MaybeUninit;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{MinMax, Quantize};

use super::weights::Weights;

type IntegerGemm = GemmExecutor<u8, i8, i32>;

/// Weights keep to seven bits, since AVX2 adds pairs of products in sixteen.
const LARGEST_WEIGHT: f32 = 63.0;

pub struct Linear {
    inputs: usize,
    packed: PackedBMatrix<i8>,
    /// For each output: the size of one step of its weights, their sum in steps, and its bias.
    steps: Vec<f32>,
    sums: Vec<i32>,
    biases: Vec<f32>,
}

impl Linear {
    /// The named layers as one, with their outputs side by side.
    pub fn load(
        weights: &Weights,
        names: &[String],
        [outputs, inputs]: [usize; 2],
    ) -> anyhow::Result<Self> {
        let (mut whole, mut steps, mut sums, mut biases) = (vec![], vec![], vec![], vec![]);
        for name in names {
            biases.extend(weights.floats(&format!("{name}.bias"), &[outputs])?);
            let matrix = weights.floats(&format!("{name}.weight"), &[outputs, inputs])?;
            for row in matrix.chunks(inputs) {
                let (low, high) = MinMax::new(row).dispatch();
                let step = high.max(-low).max(f32::EPSILON) / LARGEST_WEIGHT;
                let start = whole.len();
                whole.extend(row.iter().map(|weight| (weight / step).round() as i8));
                sums.push(whole[start..].iter().copied().map(i32::from).sum());
                steps.push(step);
            }
        }
        let matrix = Matrix::from_data([steps.len(), inputs], &whole[..]);
        Ok(Self {
            inputs,
            packed: IntegerGemm::new().prepack_b(matrix.transposed()),
            steps,
            sums,
            biases,
        })
    }

    /// Each row is rounded on a scale of its own, so no prompt's result depends on its batch.
    pub fn apply(&self, rows: &[f32]) -> anyhow::Result<Vec<f32>> {
        let (height, outputs) = (rows.len() / self.inputs, self.steps.len());
        let (mut bytes, mut scales) = (Vec::with_capacity(rows.len()), Vec::new());
        let mut space = vec![MaybeUninit::uninit(); self.inputs];
        for row in rows.chunks(self.inputs) {
            let (low, high) = MinMax::new(row).dispatch();
            let step = (high.max(0.0) - low.min(0.0)).max(f32::EPSILON) / 255.0;
            let zero = (-low / step).round() as u8;
            bytes.extend_from_slice(Quantize::new(row, &mut space, 1.0 / step, zero).dispatch());
            scales.push((step, i32::from(zero)));
        }
        let mut products = vec![0; height * outputs];
        IntegerGemm::new().gemm(
            &mut products,
            GemmInputA::Unpacked(Matrix::from_data([height, self.inputs], &bytes[..])),
            GemmInputB::Packed(&self.packed),
            GemmOptions::default(),
        )?;
        let mut results = Vec::with_capacity(products.len());
        for (row, (scale, zero)) in products.chunks(outputs).zip(scales) {
            let columns = row.iter().zip(&self.sums).zip(&self.steps).zip(&self.biases);
            results.extend(columns.map(|(((product, sum), step), bias)| {
                (product - zero * sum) as f32 * scale * step + bias
            }));
        }
        Ok(results)
    }
}
