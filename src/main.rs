//! The `sheetwave` command.

fn main() -> std::process::ExitCode {
    // glibc keeps twice as much freed memory as the largest block that it has had back; see mallopt(3).
    // Without this it gives the memory of each batch to the kernel, and faults it in again for the next.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    sheetwave::cli::main()
}
