// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/fabctl/command.h"

extern const struct command *const __start_fabctl_commands[];
extern const struct command *const __stop_fabctl_commands[];

#define for_each_command(row)                                                 \
	for ((row) = __start_fabctl_commands; (row) < __stop_fabctl_commands; \
	     (row)++)

static void say(const char *fmt, va_list args)
{
	fflush(stdout);
	fputs("fabctl: ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
}

void notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
}

_Noreturn void die(int status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
	exit(status);
}

/* What follows the first word of a command's name, if that is @word. */
static const char *name_after(const struct command *command, const char *word)
{
	size_t len = strcspn(command->name, " ");

	if (strlen(word) != len || strncmp(command->name, word, len) != 0)
		return NULL;
	return command->name + len + (command->name[len] == ' ');
}

/* The command that comes next in the alphabet, or NULL. */
static const struct command *next_command(const struct command *previous)
{
	const struct command *const *row, *next = NULL;

	for_each_command(row)
		if ((!previous || strcmp((*row)->name, previous->name) > 0) &&
		    (!next || strcmp((*row)->name, next->name) < 0))
			next = *row;
	return next;
}

static void print_help(const char *group)
{
	const struct command *command = NULL;

	printf("Usage: fabctl [-j] COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n");
	while ((command = next_command(command)))
		if (!group || name_after(command, group))
			printf("  %-12s %s\n", command->name, command->summary);
	printf("\n'fabctl help COMMAND' gives its options and an example.\n");
}

static bool is_one_of(const char *word, const char *a, const char *b)
{
	return word && (!strcmp(word, a) || !strcmp(word, b));
}

static bool asks_for_help(const char *word)
{
	return is_one_of(word, "help", "--help") || is_one_of(word, "-h", "-?");
}

static const struct command *find_command(char **words, bool help)
{
	const struct command *command = NULL;
	struct wf_error all = {}, verbs = {};

	while ((command = next_command(command))) {
		const char *verb = name_after(command, words[0]);

		if (verb && (!*verb || (words[1] && !strcmp(verb, words[1]))))
			return command;
		if (verb)
			wf_error_append(&verbs, " %s", verb);
		wf_error_append(&all, "%s %s", all.text[0] ? "," : "",
				command->name);
	}
	if (!verbs.text[0])
		die(EXIT_USAGE, "no command '%s'; use one of:%s", words[0],
		    all.text);
	if (!help && !asks_for_help(words[1]))
		die(EXIT_USAGE, "no command '%s%s%s'; after '%s' use one of:%s",
		    words[0], words[1] ? " " : "", words[1] ?: "", words[0],
		    verbs.text);
	print_help(words[0]);
	exit(EXIT_SUCCESS);
}

static int dispatch(int argc, char **argv)
{
	static char *show[] = { "show", NULL };
	struct args args = {};
	int status;

	for (; is_one_of(argv[0], "-j", "--json"); argv++, argc--)
		args.json = true;
	if (is_one_of(argv[0], "-V", "--version")) {
		printf("fabctl %s\n", WF_VERSION);
		return EXIT_SUCCESS;
	}
	if (asks_for_help(argv[0])) {
		if (argv[1])
			print_command_help(find_command(argv + 1, true));
		else
			print_help(NULL);
		return EXIT_SUCCESS;
	}
	if (!argc) {
		argv = show;
		argc = 1;
	}

	args.command = find_command(argv, false);
	if (strchr(args.command->name, ' ')) {
		argv++;
		argc--;
	}
	args_parse(&args, argc, argv);
	status = args.command->run(&args);
	args_uninit(&args);
	return status;
}

int main(int argc, char **argv)
{
	int status = dispatch(argc - 1, argv + 1);

	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "cannot write the output: %m");
	return status;
}
