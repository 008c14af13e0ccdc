//! The `sheetwave` command.

fn main() -> std::process::ExitCode {
    if !cfg!(windows) {
        return sheetwave::cli::main();
    }
    // The limits on nesting count on the 8 MiB of stack that other systems give. Windows gives 1 MiB.
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(sheetwave::cli::main);
    thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
