//! Between URIs and paths.

use std::path::{Path, PathBuf};

use driver::compile_commands::normal;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::Value;

/// Absolute. `None` unless it is a file on this machine.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file"));
    let host = uri.authority().map_or("", |authority| authority.as_str());
    let is_here = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    (is_file && is_here && path.starts_with('/')).then(|| normal(Path::new(&*path)))
}

pub fn of_file(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = std::path::absolute(path).ok()?;
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)).parse().ok()
}

/// Escapes what RFC 3986 forbids. Clients that follow the web's standard for URLs leave brackets and bars bare.
pub fn mend(uri: &mut Value) {
    const FORBIDDEN: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'[')
        .add(b'\\')
        .add(b']')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    if let Some(text) = uri.as_str().filter(|text| text.parse::<Uri>().is_err()) {
        *uri = percent_encode(text.as_bytes(), FORBIDDEN).to_string().into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_on_this_machine_has_a_path() {
        let path = |uri: &str| path(&uri.parse().unwrap());
        for uri in ["file:///a%20b/%C3%A9.c", "FILE://localhost/a%20b/x/../%c3%a9.c", "file:/a%20b/%C3%A9.c"]
        {
            assert_eq!(path(uri), Some("/a b/é.c".into()), "{uri}");
        }
        assert_eq!(["file://elsewhere/a.c", "untitled:/a.c", "file:a.c"].map(path), [None, None, None]);
    }

    #[test]
    fn any_path_comes_back_from_its_uri() {
        let odd = Path::new("/a b/100%/é#?[x].s");
        assert_eq!(path(&of_file(odd).unwrap()).unwrap(), odd);
    }
}
