package onebit.os.release.guard;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Task;
import onebit.os.base.Text;

/**
 * Runs steps as children within limits, says why one failed, and retries where that can help.
 *
 * @param mark identifies the job's processes; it is the same for each run of one job, and unique to that job
 * @param disks folders whose file systems the steps must not fill
 */
public record Guard(Limits limits, Host host, Secrets secrets, String mark, List<Path> disks) {
    public Guard withTime(Duration time) {
        return new Guard(limits.withTime(time), host, secrets, mark, disks);
    }

    /** Ends whatever the job's steps still run, such as those of a run that was killed. */
    public void endAll() throws IOException {
        new ProcessTree(mark).end();
    }

    public Outcome run(Step step, Path log) throws IOException {
        var failures = new ArrayList<Diagnosis>();
        var ran = Duration.ZERO;
        var waited = Duration.ZERO;
        while (true) {
            var attempt = new Attempt(this, step);
            var failure = attempt.run(log);
            failure.ifPresent(failures::add);
            ran = ran.plus(attempt.ran);
            waited = waited.plus(attempt.waited);
            if (failure.filter(Diagnosis::mayPass).isEmpty() || failures.size() >= limits.tries()) {
                var command = secrets.hide(Text.shellWords(step.asTyped()));
                return new Outcome(
                        step.name(),
                        failure.isEmpty(),
                        attempt.status,
                        List.copyOf(failures),
                        attempt.remarks,
                        ran.toSeconds(),
                        waited.toSeconds(),
                        command,
                        "cd %s && %s".formatted(Text.shellWord(step.folder().toString()), command),
                        log.toString());
            }
            var pause = limits.pause().multipliedBy(1L << (failures.size() - 1));
            Task.sleep(pause);
            waited = waited.plus(pause);
        }
    }
}
