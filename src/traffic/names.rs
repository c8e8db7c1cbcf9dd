//! Small ids for names that recur.

use foldhash::HashMap;

#[derive(Debug)]
pub struct Names {
    ids: HashMap<Box<str>, u32>,
    names: Vec<Box<str>>,
}

impl Default for Names {
    fn default() -> Self {
        Self { ids: HashMap::default(), names: vec!["".into()] }
    }
}

impl Names {
    /// The id of the empty name.
    pub const NONE: u32 = 0;

    pub fn id(&mut self, name: &str) -> u32 {
        if name.is_empty() {
            return Self::NONE;
        }
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.names.len() as u32;
            self.ids.insert(name.into(), id);
            self.names.push(name.into());
            id
        })
    }

    pub fn get(&self, id: u32) -> &str {
        &self.names[id as usize]
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }
}
