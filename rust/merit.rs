//! What decides between the rows of one bucket.

#[derive(Clone, Copy)]
pub struct Merit {
    pub uncertainty: f64,
    pub complexity: f64,
}

impl Merit {
    pub fn is_more_certain_than(self, other: Self) -> bool {
        self.uncertainty < other.uncertainty
            || (self.uncertainty == other.uncertainty && self.complexity > other.complexity)
    }

    pub fn is_more_complex_than(self, other: Self) -> bool {
        self.complexity > other.complexity
            || (self.complexity == other.complexity && self.uncertainty < other.uncertainty)
    }
}
