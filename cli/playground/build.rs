//! Finds the lessons, and tells Cargo which folders `include_dir!` embeds.

fn main() {
    // `lessons` is a link that `cargo package` follows. Git on Windows checks it out as a file.
    let lessons = match std::path::Path::new("lessons").is_dir() {
        true => "lessons",
        false => "../../docs/lessons",
    };
    println!("cargo::rustc-env=LESSONS={lessons}");
    for folder in ["starters", lessons] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
