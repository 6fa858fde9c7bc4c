/// −Σ p ln p. The terms are summed smallest first, so the order of `counts` cannot matter.
pub fn entropy(mut counts: Vec<f64>) -> f64 {
    counts.sort_by(f64::total_cmp);
    let total: f64 = counts.iter().sum();
    let shares = counts.iter().map(|count| count / total);
    shares
        .filter(|&share| share > 0.0)
        .fold(0.0, |sum, share| sum - share * share.ln())
}
