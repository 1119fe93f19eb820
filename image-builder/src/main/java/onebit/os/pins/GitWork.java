package onebit.os.pins;

import java.io.IOException;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;

/** Work on an open repository, for a method that opens it and turns JGit's exceptions into its own. */
@FunctionalInterface
public interface GitWork<T> {
    T on(Git git) throws IOException, GitAPIException;
}
