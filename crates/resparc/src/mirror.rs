//! Keeps the compiler's own enums, which may change, out of the public ones.

/// Declares a public enum, and for each member what it stands for inside.
macro_rules! mirror {
    ($(#[$outer:meta])* $name:ident => $inner:ty { $($(#[$doc:meta])* $member:ident $(= $value:expr)?,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $member,)*
        }

        impl $name {
            pub(crate) fn inner(self) -> $inner {
                match self {
                    $($name::$member => mirror!(@value $inner, $member $(, $value)?),)*
                }
            }
        }
    };
    (@value $inner:ty, $member:ident) => { <$inner>::$member };
    (@value $inner:ty, $member:ident, $value:expr) => { $value };
}
pub(crate) use mirror;
