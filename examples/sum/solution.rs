// Reads a count and that many integers, and prints their sum.
use std::io::Read;

fn main() {
    let mut input = String::new();
    std::io::stdin().read_to_string(&mut input).unwrap();
    let values = input.split_whitespace().skip(1);
    let sum: i64 = values.map(|token| token.parse::<i64>().unwrap()).sum();
    println!("{sum}");
}
