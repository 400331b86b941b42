#include "cluster/launch.h"

#include <string.h>
#include <sys/utsname.h>

#include "cluster/self.h"
#include "core/file.h"

#define HOST_MARK "{host}"
#define LARGEST_LIBRARY (512U << 20)

/* Splits as a shell does with quotes and backslashes, but expands nothing. */
static int split_words(const char *line, struct strlist *words, struct error *err)
{
    AUTO_TEXT struct text word = {0};
    char quote = 0;
    for (const char *at = line;; at++) {
        if (!*at || (!quote && strchr(" \t\r\n", *at))) {
            if (word.data)
                strlist_add(words, word.data);
            text_free(&word);
            if (!*at)
                break;
        } else if (*at == quote || (!quote && (*at == '\'' || *at == '"'))) {
            quote = (char)(quote ? 0 : *at);
            text_add(&word, "");
        } else {
            at += *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
            text_add_bytes(&word, at, 1);
        }
    }
    if (quote || !words->count)
        return error_set(err, EINVAL, "--rsh: '%s' %s", line,
                         quote ? "has an unclosed quote" : "names no program");
    return 0;
}

/* A path on the host, where ~/ means the login's home. */
static void add_remote_path(struct text *script, const char *path)
{
    bool at_home = text_starts(path, "~/") || text_equal(path, "~");
    if (at_home)
        text_add(script, "\"$HOME\"");
    text_add_shell_word(script, path + at_home);
}

static void add_search_script(struct text *script, const char *remote_path, const char *sudo)
{
    AUTO_FREE char *own = self_binary_path();
    text_add(script, "p=");
    add_remote_path(script, remote_path ? remote_path : own ? own : "");
    /* The tarball's hwceil.bin is not executable; the script beside it loads its libraries. */
    if (!remote_path)
        text_add(script, "; [ -x \"$p\" ] || p=${p%.bin}");
    if (!remote_path)
        text_add(script, "; [ -x \"$p\" ] || p=$(command -v hwceil) || { echo 'hwceil is not "
                         "installed there; install it, or use --deploy or --remote-path' >&2; "
                         "exit 1; }");
    /* The agent looks in its parent for the SSH_CONNECTION that sudo drops, so the shell stays. */
    text_printf(script, "; %s\"$p\" agent; exit\n", *sudo ? sudo : "exec ");
}

/* Appends a file to the payload, and to the script the command that cuts it out again. */
static int add_deployed_file(struct launch *launch, struct text *unpack, const char *path,
                             const char *name, struct error *err)
{
    size_t start = launch->payload.length;
    int rc = file_read(path, LARGEST_LIBRARY, &launch->payload, err);
    text_printf(unpack, "part %zu %zu ", start + 1, launch->payload.length - start);
    text_add_shell_word(unpack, name);
    text_add(unpack, "; ");
    return rc;
}

static int build_payload(struct launch *launch, struct text *unpack, struct error *err)
{
    AUTO_FREE char *own = self_binary_path();
    if (!own)
        return error_set(err, ENOENT, "cannot find this binary in /proc/self/maps");
    AUTO_STRLIST struct strlist libraries = {0};
    self_library_paths(&libraries);
    int rc = add_deployed_file(launch, unpack, own, "hwceil", err);
    for (size_t i = 0; i < libraries.count && rc == 0; i++) {
        const char *name = strrchr(libraries.items[i], '/') + 1;
        bool loader =
            text_starts(name, "ld-") || text_starts(name, "ld64.") || text_starts(name, "ld.");
        rc = add_deployed_file(launch, unpack, libraries.items[i], loader ? "loader" : name, err);
    }
    return rc;
}

static int add_other_program(struct launch *launch, struct text *unpack, const char *path,
                             struct error *err)
{
    AUTO_FREE char *name = xasprintf(LAUNCH_ALSO_FOLDER "%s", strrchr(path, '/'));
    text_add(unpack, "mkdir \"$d/" LAUNCH_ALSO_FOLDER "\"; ");
    int rc = add_deployed_file(launch, unpack, path, name, err);
    text_add(unpack, "chmod -R 700 \"$d/" LAUNCH_ALSO_FOLDER "\"; ");
    return rc;
}

/*
 * The C library and its loader go along too, so the node's own may be of any age. The shell
 * outlives the agent in order to remove the folder, which it does however the agent ends.
 */
static int add_deploy_script(struct launch *launch, const struct cluster_options *options,
                             const char *sudo, struct error *err)
{
    const char *folder = options->deploy_dir;
    AUTO_TEXT struct text unpack = {0};
    int rc = build_payload(launch, &unpack, err);
    if (rc == 0 && options->deploy_also)
        rc = add_other_program(launch, &unpack, options->deploy_also, err);
    if (rc < 0) {
        error_prefix(err, "--deploy");
        return rc;
    }
    struct utsname system;
    uname(&system);
    struct text *script = &launch->script;
    text_add(script, "fail() { echo \"$1\" >&2; exit 1; }; m=");
    text_add_shell_word(script, system.machine);
    text_add(script, "; [ \"$(uname -m)\" = \"$m\" ] || "
                     "fail \"cannot deploy a binary for $m to $(uname -m)\"; t=");
    if (folder)
        add_remote_path(script, folder);
    else
        text_add(script, "${TMPDIR:-/tmp}");
    text_printf(script,
                "; umask 077; d=; trap '[ -z \"$d\" ] || rm -rf \"$d\"' EXIT; "
                "trap 'exit 1' HUP INT TERM PIPE; d=$(mktemp -d \"$t/hwceil.XXXXXXXX\") || "
                "fail \"cannot make a folder in $t; choose another with --deploy-dir\"; "
                ": >\"$d/loader\"; chmod 700 \"$d/loader\"; [ -x \"$d/loader\" ] || "
                "fail \"$t is mounted noexec; choose another folder with --deploy-dir\"; "
                "whole() { [ \"$(wc -c <\"$d/$1\")\" -eq \"$2\" ] || "
                "fail \"the copy in $t is incomplete; if it is full, use --deploy-dir\"; }; "
                "part() { tail -c \"+$1\" \"$d/all\" 2>/dev/null | head -c \"$2\" >\"$d/$3\" || "
                "whole \"$3\" \"$2\"; }; "
                "echo " LAUNCH_SEND_PAYLOAD "; head -c %zu >\"$d/all\"; whole all %zu; %s"
                "rm \"$d/all\"; %s\"$d/loader\" --library-path \"$d\" \"$d/hwceil\" agent; exit\n",
                launch->payload.length, launch->payload.length, unpack.data, sudo);
    return 0;
}

static bool is_plain_word(const char *word)
{
    AUTO_TEXT struct text quoted = {0};
    text_add_shell_word(&quoted, word);
    return *word != '-' && text_equal(quoted.data, word);
}

int launch_prepare(const struct cluster_options *options, struct launch *launch, struct error *err)
{
    const char *remote_path = options->remote_path;
    const char *sudo = options->sudo ? "sudo -n " : "";
    bool deploy = options->deploy || options->deploy_dir;
    if (deploy && remote_path)
        return error_set(err, EINVAL, "--deploy and --remote-path cannot be used together");
    int rc = split_words(options->rsh ? options->rsh : "ssh", &launch->launcher, err);
    if (rc < 0)
        return rc;
    if (remote_path && is_plain_word(remote_path)) {
        AUTO_FREE char *command = xasprintf("%s%s agent", sudo, remote_path);
        strlist_split(&launch->command, command, " ");
        return 0;
    }
    strlist_add(&launch->command, "sh");
    if (deploy)
        return add_deploy_script(launch, options, sudo, err);
    add_search_script(&launch->script, remote_path, sudo);
    return 0;
}

void launch_arguments(const struct launch *launch, const char *host, struct strlist *argv)
{
    bool placed = false;
    for (size_t i = 0; i < launch->launcher.count; i++) {
        AUTO_TEXT struct text word = {0};
        const char *rest = launch->launcher.items[i];
        for (const char *mark; (mark = strstr(rest, HOST_MARK)); rest = mark + strlen(HOST_MARK)) {
            text_add_bytes(&word, rest, (size_t)(mark - rest));
            text_add(&word, host);
            placed = true;
        }
        text_add(&word, rest);
        strlist_add(argv, word.data);
    }
    if (!placed)
        strlist_add(argv, host);
    for (size_t i = 0; i < launch->command.count; i++)
        strlist_add(argv, launch->command.items[i]);
}

void launch_free(struct launch *launch)
{
    strlist_free(&launch->launcher);
    strlist_free(&launch->command);
    text_free(&launch->script);
    text_free(&launch->payload);
}
