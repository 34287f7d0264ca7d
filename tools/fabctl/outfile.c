// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "live/files.h"
#include "tools/fabctl/command.h"
#include "tools/fabctl/outfile.h"

/* More than a file system keeps inside an inode. */
#define PROBE_BYTES 4096

/* A device, a pipe or our own output, which a new file must not replace. */
static bool is_stream(const char *path)
{
	struct stat file, out;

	if (stat(path, &file) || S_ISDIR(file.st_mode))
		return false;
	return !S_ISREG(file.st_mode) ||
	       (!fstat(STDOUT_FILENO, &out) && out.st_dev == file.st_dev &&
		out.st_ino == file.st_ino);
}

/* Closes @fd. This and the next two return an errno. */
static int fill(int fd, const char *text, size_t size)
{
	/* Past `ulimit -f` a write should fail, rather than leave a draft. */
	sighandler_t handler = signal(SIGXFSZ, SIG_IGN);
	int error = fd < 0 ? errno : 0;

	while (!error && size) {
		ssize_t written = write(fd, text, size);

		if (written < 0) {
			error = errno;
		} else {
			text += written;
			size -= written;
		}
	}
	if (fd >= 0 && close(fd))
		error = error ?: errno;
	signal(SIGXFSZ, handler);
	return error;
}

static int mode_for(const char *path, mode_t *mode)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	*mode = 0666 & ~mask;
	if (stat(path, &old))
		return errno == ENOENT && *path &&
				       strchr(path, '\0')[-1] != '/' ?
			       0 :
			       errno;
	if (S_ISDIR(old.st_mode))
		return EISDIR;
	*mode = old.st_mode & 0777;
	return access(path, W_OK) ? errno : 0;
}

/* Writes a draft beside @path, which takes its place unless this is a trial. */
static int replace(const char *path, const char *text, size_t size, bool trial)
{
	struct wf_path target, draft;
	mode_t mode;
	int fd, error = mode_for(path, &mode);

	if (error)
		return error;
	if (!realpath(path, target.s))
		target = wf_path("%s", path);
	draft = target;
	draft = wf_path("%s/.fabctl-XXXXXX", dirname(draft.s));
	fd = mkostemp(draft.s, O_CLOEXEC);
	if (fd < 0)
		return errno;
	fchmod(fd, mode);
	error = fill(fd, text, size);
	if (!error && !trial && rename(draft.s, target.s))
		error = errno;
	if (error || trial)
		unlink(draft.s);
	return error;
}

void outfile_check(const char *option, const char *path)
{
	static const char probe[PROBE_BYTES];
	int error;

	if (is_stream(path))
		error = access(path, W_OK) ? errno : 0;
	else
		error = replace(path, probe, sizeof(probe), true);
	if (error)
		die(EXIT_FAILURE, "--%s: cannot write '%s': %s", option, path,
		    strerror(error));
}

void outfile_check_stdout(void)
{
	struct statvfs disk;
	struct stat out;
	int error = 0;

	if (fstat(STDOUT_FILENO, &out) ||
	    (!S_ISSOCK(out.st_mode) && write(STDOUT_FILENO, "", 0) < 0))
		error = errno;
	else if (S_ISREG(out.st_mode) && !fstatvfs(STDOUT_FILENO, &disk) &&
		 disk.f_blocks && !(geteuid() ? disk.f_bavail : disk.f_bfree))
		error = ENOSPC;
	if (error)
		die(EXIT_FAILURE, "cannot write the output: %s",
		    strerror(error));
}

FILE *outfile_begin(struct outfile *file)
{
	file->stream = must_have(open_memstream(&file->text, &file->size));
	return file->stream;
}

void outfile_end(struct outfile *file, const char *path)
{
	int error;

	fflush(stdout);
	if (ferror(file->stream) || fclose(file->stream))
		error = ENOMEM;
	else if (is_stream(path))
		error = fill(open(path, O_WRONLY | O_APPEND | O_CLOEXEC),
			     file->text, file->size);
	else
		error = replace(path, file->text, file->size, false);
	if (error)
		die(EXIT_FAILURE, "cannot write '%s': %s", path,
		    strerror(error));
	free(file->text);
}
