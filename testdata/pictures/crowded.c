// More integers than registers across a call, and a busy path that runs before the window opens.
void touch(volatile long *);

#define EIGHT(each, p) each(p##0) each(p##1) each(p##2) each(p##3) each(p##4) each(p##5) each(p##6) each(p##7)
#define LOAD(name) long name = *place;
#define STORE(name) *place = name;

void crowded(volatile long *place, long turns) {
    EIGHT(LOAD, a) EIGHT(LOAD, b) EIGHT(LOAD, c)
    while (turns--) {
        touch(place);
        EIGHT(STORE, a) EIGHT(STORE, b) EIGHT(STORE, c)
    }
}

void early(volatile long *place, long rarely) {
    EIGHT(LOAD, a)
    EIGHT(STORE, a)
    if (__builtin_expect(rarely, 0)) {
        touch(place);
        *place = a0;
    }
}
