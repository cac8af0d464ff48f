/*
 * The launcher's part in a Kubernetes pod, which shares no socket and no file with the JVM. The pod's first
 * process runs an ordinary `outside`, and carries its sockets and its files over one stream of the API server's.
 *
 * Each file below calls only into the files that are listed before it.
 */
#ifndef POD_H
#define POD_H

#include "../launcher.h"

/* link.c */
/* Takes the JVM's request for a channel of that kind. Returns a connected socket, or -1. */
typedef int open_channel(char kind);
void link_listen(int listener, char kind);
bool link_serve(open_channel *open, int wake, int patience_seconds);

/* files.c */
int start_file_server(void);

/* pod.c is declared in launcher.h. */

#endif
