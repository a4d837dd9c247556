// How often each of the window handlers has run.
extern volatile unsigned overflows, underflows;

void open_console(void);
void print(const char *text);
void print_number(unsigned number, unsigned base);
