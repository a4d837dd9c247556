// C++: classes, templates, namespaces, and functions that the linker may share.

namespace shapes {
inline namespace v1 {
enum class Kind : unsigned char { Flat = 200 };
}

struct Base {
    virtual int area() const = 0;
    static constexpr int corners = -4;
    static constexpr double ratio = 0.5;
    static int count;
    int id = 7;
};
int Base::count = 3;

template <typename T, int N, typename... Rest> class Box : public virtual Base {
    T sides[N] = {2, 3};

public:
    Kind kind = Kind::Flat;
    [[gnu::noinline]] int area() const override { return sides[0] * sides[1]; }
};
}

namespace brief = shapes;
using namespace brief;

Box<short, 2, char> box;
Base &base = box;
Base *volatile unknown = &box;
int Base::*member = &Base::id;
decltype(nullptr) null_pointer;

int main() {
    return unknown->area() - 6;
}

// gdb: break area
// gdb: continue
// shows: shapes::Box<short, 2, char>::area
// gdb: backtrace
// shows: in main () at classes.cpp:36
// gdb: print box.sides
// shows: {2, 3}
// gdb: print box.id
// shows: = 7
// gdb: print box.kind
// shows: Kind::Flat
// gdb: print shapes::Base::corners
// shows: = -4
// gdb: print shapes::Base::ratio
// shows: = 0.5
// gdb: print Base::count
// shows: = 3
// gdb: print brief::Base::count
// shows: = 3
// gdb: print member
// shows: &shapes::Base::id
// gdb: ptype box
// shows: [with T = short] : public virtual shapes::Base
