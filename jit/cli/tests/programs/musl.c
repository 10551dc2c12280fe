// Uses what a C library asks of the system: thread-local data, memory, the console and files.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

_Thread_local volatile int answer = 41;

// 1 + 2 + ... + 2^20, kept in an array that moves as it grows.
static int sum_of_powers(void) {
    int *cells = NULL, sum = 0;
    for (int count = 1; count <= 1 << 20; count *= 2) {
        cells = realloc(cells, count * sizeof *cells);
        cells[count - 1] = count;
    }
    for (int count = 1; count <= 1 << 20; count *= 2)
        sum += cells[count - 1];
    free(cells);
    return sum;
}

int main(int argc, char **argv) {
    if (argc > 1)
        abort();
    printf("thread-local %d, root %.5f, sum %d\n", ++answer, sqrt(argc + 1), sum_of_powers());

    FILE *file = fopen("draft", "w+");
    if (!file) {
        perror("draft");
        return 1;
    }
    char word[8];
    struct stat status;
    fputs("first word\n", file);
    if (fseek(file, 6, SEEK_SET) || fscanf(file, "%7s", word) != 1 || fclose(file))
        return 2;
    if (rename("draft", "final") || stat("/final", &status))
        return 3;
    printf("last %s, %d bytes\n", word, (int)status.st_size);
}
