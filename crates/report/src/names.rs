//! Symbols as their source writes them.

/// Without C++'s parameters or Rust's hash.
pub fn plain_name(symbol: &str) -> String {
    // Rust's older scheme is a part of C++'s, and ends in a hash.
    let has_hash = symbol.rsplit_once("17h").is_some_and(|(_, rest)| rest.find('E') == Some(16));
    if (symbol.starts_with("_R") || symbol.starts_with("_ZN") && has_hash)
        && let Ok(name) = rustc_demangle::try_demangle(symbol)
    {
        return format!("{name:#}");
    }
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let mangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    mangled.and_then(|mangled| mangled.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheme_is_read_and_other_names_stay() {
        for (symbol, name) in [
            ("_ZN3Box4growEl", "Box::grow"),
            ("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place<u8>"),
            ("_RNvCs1234_5shape4area", "shape::area"),
            ("_Reset", "_Reset"),
            ("f", "f"),
        ] {
            assert_eq!(plain_name(symbol), name);
        }
    }
}
