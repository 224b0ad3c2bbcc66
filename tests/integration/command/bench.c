/* srload load on a CSV file of the wiki edits, against the same rows appended as typed values. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/arguments.h"
#include "bench/measure.h"
#include "bench/process.h"
#include "bench/server.h"
#include "wiki_edits.h"

static FILE *csv;
static struct rusage *command_usage; /* Of its last run. */

static void put_cell(const char *text)
{
    const char *quote = strpbrk(text, "\",\r\n") != NULL ? "\"" : "";
    fprintf(csv, ",%s", quote);
    for (; *text != '\0'; text++) {
        fwrite((char[]){*text, '"'}, 1, *text == '"' ? 2 : 1, csv);
    }
    fputs(quote, csv);
}

static void write_csv(uint64_t rows)
{
    if ((csv = tmpfile()) == NULL) {
        err(EXIT_FAILURE, "tmpfile");
    }
    workload_generate(&wiki_workload);
    for (size_t i = 0; i < WIKI_EDIT_COLUMNS; i++) {
        fprintf(csv, "%s%c", columns[i].name, i + 1 < WIKI_EDIT_COLUMNS ? ',' : '\n');
    }
    for (uint64_t i = 0; i < rows; i++) {
        const wiki_edit *edit = wiki_edit_at(i);
        char time[32];
        strftime(time, sizeof time, "%F %T", gmtime_r(&(time_t){edit->time_s}, &(struct tm){0}));
        fputs(time, csv);
        put_cell(edit->channel);
        put_cell(edit->user);
        fprintf(csv, ",%d,%d,%d,%d,%d,%d,%d,%d\n", edit->is_anonymous, edit->is_minor, edit->is_new,
                edit->is_robot, edit->is_unpatrolled, edit->delta, edit->added, edit->deleted);
    }
    if (fflush(csv) != 0 || ferror(csv) || fsync(fileno(csv)) != 0) {
        err(EXIT_FAILURE, "cannot write the CSV file");
    }
}

static void run_command(const job *work)
{
    pid_t child = fork_named("srload");
    if (child == 0) {
        lseek(fileno(csv), 0, SEEK_SET);
        dup2(fileno(csv), STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execl(COMMAND, COMMAND, "load", "--url", work->fe_address, "-dwiki", "-tedits", NULL);
        err(EXIT_FAILURE, COMMAND);
    }
    int status;
    if (wait4(child, &status, 0, command_usage) != child || status != 0) {
        errx(EXIT_FAILURE, "srload load failed");
    }
}

int main(int argc, char **argv)
{
    static const contender typed = {"typed", .load = &wiki_workload, .run = append_typed_rows};
    static const contender command = {"command", .load = &wiki_workload, .run = run_command};
    static series typed_runs, command_runs;
    plan chosen = parse_arguments(argc, argv, (plan){5000000, 5}, NULL);
    command_usage = shared_memory(sizeof *command_usage);
    write_csv(chosen.rows);

    const char *fe_address = server_start();
    for (uint64_t round = 0; round < chosen.repeats; round++) {
        measure(&typed, chosen.rows, fe_address, &typed_runs);
        measure(&command, chosen.rows, fe_address, &command_runs);
    }
    server_stop();

    figures by_call = summarize(&typed_runs), by_command = summarize(&command_runs);
    printf("append_row   %5.2f million rows/s\n", million_rows_per_s(&by_call));
    printf("srload load  %5.2f million rows/s, %.0f MB/s of CSV, in %ld MiB\n",
           million_rows_per_s(&by_command), (double)ftello(csv) / 1e6 / by_command.wall_s,
           command_usage->ru_maxrss / 1024);
    printf("That is %.0f%%; the target is 20%%. The server counted every row.\n",
           100 * by_call.wall_s / by_command.wall_s);
    return EXIT_SUCCESS;
}
