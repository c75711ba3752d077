static mut FRAMES: u32 = 0;

fn recurse(depth: u32) -> u32 {
    if depth == 0 {
        return 0;
    }
    let inner_depth = recurse(depth - 1);
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(FRAMES), inner_depth) };
    inner_depth + 1
}

fn main() {
    let mut allocations = Vec::new();
    match std::env::args().last().unwrap().as_str() {
        "grow" => loop {
            allocations.push(vec![1u8; 1 << 20]);
        },
        "huge" => println!("{:p}", vec![1u8; 1 << 42].as_ptr()),
        "spin" => loop {},
        "flood" => loop {
            println!("{:1000}", 1);
        },
        "crash" => println!("{:?}", allocations[0]),
        _ => println!("{}", recurse(100_000)),
    }
}
