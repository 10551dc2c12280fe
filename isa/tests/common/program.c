// Makes a compiler write most kinds of directive, operand and relocation.

extern int imported(const char *format, ...);
extern int imported_data[];
__attribute__((weak)) extern void optional(void);

struct record { char tag; short count; long long total; const char *name; };

struct record records[3] = {{'a', -2, -5000000000, "tab\t quote\" \xc3\xa9"}, {1, 2, 3, "second"}};
static unsigned char bytes[100];
static short halves[50];
int *inside = &imported_data[3];
double scale = 1.5;

__attribute__((constructor)) static void prepare(void) {
    for (int i = 0; i < 50; i++) halves[i] = imported_data[i] * i;
    if (optional) optional();
}

__attribute__((weak)) int choose(int key, int x) {
    switch (key) {
    case 0: return x * -7;
    case 1: return x / 3;
    case 2: return bytes[x]++;
    case 3: return halves[x] += 4;
    case 4: return imported("%d", x);
    case 6: return records[1].count = x;
    default: return x < 0 ? -x : x << 3;
    }
}

long long products(int rows, int columns, const int *a, int *restrict b) {
    long long sum = 0x123456789a;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) sum += (long long)*a++ * (b[j] = i ^ j);
    return sum;
}

int interpret(const unsigned char *code) {
    static void *const handlers[] = {&&add, &&stop};
    int total = 0;
add:
    total = choose(total, *code) + choose(*code, total);
    goto *handlers[*code++];
stop:
    return total * scale + (float)total / records[0].tag;
}

int alias(const unsigned char *) __attribute__((alias("interpret")));
