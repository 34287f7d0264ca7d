// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/files.h"
#include "live/task.h"

struct wf_task wf_task_read(pid_t id)
{
	/* /proc/ID/stat would add up the times of all the process's threads. */
	FILE *file = fopen(wf_path("/proc/%d/task/%d/stat", id, id).s, "re");
	char text[128] = "", *name_end;

	if (!file)
		return (struct wf_task){};
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	/* "ID (NAME) STATE PARENT ...", where the name can hold anything. */
	name_end = strrchr(text, ')');
	if (!name_end || strlen(name_end) < strlen(") S 1"))
		return (struct wf_task){};
	return (struct wf_task){
		.state = name_end[strlen(") ")],
		.parent = (pid_t)strtol(name_end + strlen(") S "), NULL, 10),
	};
}
