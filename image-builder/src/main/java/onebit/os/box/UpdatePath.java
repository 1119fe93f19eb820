package onebit.os.box;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Progress;
import onebit.os.channel.ReleaseName;

/** How a box is asked to update: through its agent, or by the scripts of a version from before the agent. */
sealed interface UpdatePath permits UpdatePath.Agent, OldBox {
    UpdateStatus status() throws IOException;

    Result fromChannel() throws IOException;

    /** Puts a file in the box's staging folder. */
    void put(Path file, Progress.Meter meter) throws IOException;

    Result fromStaging(ReleaseName release) throws IOException;

    /** WAITING when the box restarts into a version. */
    Result restart() throws IOException;

    record Agent(Box box) implements UpdatePath {
        @Override
        public UpdateStatus status() throws IOException {
            return box.call(new UpdateRequest.Status());
        }

        @Override
        public Result fromChannel() throws IOException {
            return box.call(new UpdateRequest.FromChannel(false));
        }

        @Override
        public void put(Path file, Progress.Meter meter) throws IOException {
            box.call(
                    new UpdateRequest.Put(String.valueOf(file.getFileName()), Files.size(file)),
                    out -> Files.copy(file, meter.counting(out)));
        }

        @Override
        public Result fromStaging(ReleaseName release) throws IOException {
            return box.call(new UpdateRequest.FromStaging(release.version()));
        }

        @Override
        public Result restart() throws IOException {
            return box.call(new UpdateRequest.Restart());
        }
    }
}
