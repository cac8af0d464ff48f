package dev.fence4j.kubernetes.internal.files;

import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;

/**
 * What a pod gets of the host's files.
 *
 * @param roots what is copied, as far as the rules let it be read, and may come back
 * @param own Fence's folders for this launch, which are copied and stay in the pod
 * @param folders made empty if nothing else makes them
 * @param generated the content of files that exist only in the pod
 * @param readOnly folders of write grants in which nothing may come back
 * @param limit the most bytes to copy at once, in either direction
 */
public record CopiedPaths(
    FileRules rules,
    SortedSet<Path> roots,
    List<Path> own,
    List<Path> folders,
    Map<Path, byte[]> generated,
    Set<Path> readOnly,
    long limit) {}
