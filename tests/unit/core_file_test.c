#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/encoding.h"
#include "core/file.h"
#include "core/subprocess.h"

#define ASSERT_NORMALISED(bytes, want)                   \
    do {                                                 \
        AUTO_TEXT struct text text = {0};                \
        text_add_bytes(&text, bytes, sizeof(bytes) - 1); \
        struct error err;                                \
        CU_ASSERT(encoding_normalise(&text, &err) == 0); \
        ASSERT_TEXT(text.data, want);                    \
    } while (0)

static void text_is_the_same_however_it_was_saved(void)
{
    ASSERT_NORMALISED("\xef\xbb\xbfx\r\ny\rz", "x\ny\nz");
    ASSERT_NORMALISED("\xff\xfex\0\r\0\n\0\x3d\xd8\x00\xde", "x\n\U0001F600");
    ASSERT_NORMALISED("\xfe\xff\0x\x04\x31", "x\u0431");
    ASSERT_NORMALISED("\xff\xfe\x58\x5b\xa8\x50", "\u5b58\u50a8");
    ASSERT_NORMALISED("\xff\xfe", "");
}

static const char *refusal(const char *bytes, size_t length)
{
    static struct error err;
    AUTO_TEXT struct text text = {0};
    text_add_bytes(&text, bytes, length);
    return encoding_normalise(&text, &err) == -EILSEQ ? err.text : "accepted";
}

static void an_encoding_that_is_not_declared_is_not_guessed(void)
{
    ASSERT_CONTAINS(refusal("x\0y\0z\0", 6), "save it as UTF-8");
    ASSERT_CONTAINS(refusal("copi\xe9s", 6), "save it as UTF-8");
    ASSERT_CONTAINS(refusal("\xff\xfex\0y", 5), "cut short at byte 4");
    ASSERT_CONTAINS(refusal("\xff\xfe\x3d\xd8x\0", 6), "cut short at byte 2");
}

static void outside_text_cannot_drive_a_terminal_or_a_shell(void)
{
    char line[] = "a\033[2J\n\xc2\x9b\xff\u00e9";
    text_make_printable(line);
    ASSERT_TEXT(line, "a?[2J ???\u00e9");
    AUTO_TEXT struct text word = {0};
    text_add_shell_word(&word, "it's $(x)");
    ASSERT_TEXT(word.data, "'it'\\''s $(x)'");
}

static void a_failed_write_leaves_the_old_file_and_nothing_else(void)
{
    char folder[] = "/tmp/hwceil-unit.XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(folder) != NULL);
    AUTO_FREE char *path = xasprintf("%s/file", folder);
    AUTO_FREE char *alias = xasprintf("%s/link", folder);
    struct error err;
    CU_ASSERT(file_write_atomic(path, "one", 3, 0600, &err) == 0);
    CU_ASSERT(symlink("file", alias) == 0);
    CU_ASSERT(file_write_atomic(alias, "two", 3, 0666, &err) == 0);

    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, old.rlim_max});
    int rc = file_write_atomic(path, "three", 5, 0666, &err);
    setrlimit(RLIMIT_FSIZE, &old);
    CU_ASSERT(rc == -EFBIG);

    AUTO_TEXT struct text text = {0};
    struct stat status;
    CU_ASSERT(file_read(path, 2, &text, &err) == -EFBIG);
    CU_ASSERT(file_read(path, 3, &text, &err) == 0);
    ASSERT_TEXT(text.data, "two");
    CU_ASSERT(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    CU_ASSERT(file_check_writable("/dev/null", &err) < 0);
    CU_ASSERT(unlink(alias) == 0 && unlink(path) == 0 && rmdir(folder) == 0);
}

static int hang_or_fail(const void *hangs, struct error *err)
{
    if (hangs)
        pause();
    return error_set(err, ENOSPC, "it is full");
}

static int count_open(const void *fd, struct error *err)
{
    (void)err;
    return (fcntl(STDOUT_FILENO, F_GETFD) >= 0) + (fcntl(*(const int *)fd, F_GETFD) >= 0);
}

static void a_subprocess_holds_none_of_its_callers_files(void)
{
    struct error err;
    AUTO_CLOSE int fd = fcntl(STDOUT_FILENO, F_DUPFD, 100);
    CU_ASSERT(count_open(&fd, &err) == 2);
    CU_ASSERT(subprocess_run(count_open, &fd, 600, &err) == 0);
}

static void work_that_never_returns_is_given_up(void)
{
    struct error err;
    CU_ASSERT(subprocess_run(hang_or_fail, NULL, 600, &err) == -ENOSPC);
    ASSERT_TEXT(err.text, "it is full");
    CU_ASSERT(subprocess_run(hang_or_fail, "", 0.1, &err) == -ETIMEDOUT);
    ASSERT_CONTAINS(err.text, "frozen");
}

UNIT_MAIN(CASE(a_subprocess_holds_none_of_its_callers_files),
          CASE(an_encoding_that_is_not_declared_is_not_guessed),
          CASE(work_that_never_returns_is_given_up), CASE(text_is_the_same_however_it_was_saved),
          CASE(outside_text_cannot_drive_a_terminal_or_a_shell),
          CASE(a_failed_write_leaves_the_old_file_and_nothing_else))
