//! Enums whose members have names in text.

/// Declares an enum together with each member's name in text.
#[macro_export]
macro_rules! named_enum {
    ($(#[$outer:meta])* $visibility:vis enum $name:ident {
        $($(#[$inner:meta])* $member:ident = $text:literal,)*
    }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ::serde::Serialize, ::serde::Deserialize)]
        $visibility enum $name {
            $($(#[$inner])* $member,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$member,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$member => $text,)*
                }
            }
        }
    };
}
