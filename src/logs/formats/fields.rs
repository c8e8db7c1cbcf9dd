//! The fields of one record.

use std::ops::{Index, IndexMut};

use strum::{EnumCount, VariantArray};

use super::{Field, Format};
use crate::logs::syntax::Value;

/// A field that the record lacks is null.
#[derive(Clone)]
pub struct Fields<'a>([Value<'a>; Field::COUNT]);

impl Default for Fields<'_> {
    #[inline]
    fn default() -> Self {
        Self([Value::Null; Field::COUNT])
    }
}

impl<'a> Index<Field> for Fields<'a> {
    type Output = Value<'a>;

    #[inline(always)]
    fn index(&self, field: Field) -> &Value<'a> {
        &self.0[field as usize]
    }
}

impl IndexMut<Field> for Fields<'_> {
    #[inline(always)]
    fn index_mut(&mut self, field: Field) -> &mut Self::Output {
        &mut self.0[field as usize]
    }
}

impl<'a> Fields<'a> {
    /// Only the time: what a wrapper knows about the line in it.
    pub fn of_time(time: Value<'a>) -> Self {
        let mut fields = Self::default();
        fields[Field::Time] = time;
        fields
    }

    #[inline(always)]
    pub fn has_any<const N: usize>(&self, fields: [Field; N]) -> bool {
        fields.into_iter().any(|field| !self[field].is_null())
    }

    /// Takes what it lacks from the record around it. A product's record lacks at most a time.
    pub fn inherit(&mut self, outer: &Self, format: &Format) {
        let request = Field::Request..=Field::Url;
        for &field in Field::VARIANTS {
            if self[field].is_null()
                && (field == Field::Time || format.is_plain() && !request.contains(&field))
            {
                self[field] = outer[field];
            }
        }
    }
}
