//! The cache tells builds of the compiler apart by the linker's hash of the program, which not every toolchain
//! asks for. Apple's linker always gives one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor != "apple") {
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    }
}
