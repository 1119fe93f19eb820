package onebit.os.api;

/** Requests for the box's state. They write nothing to the disk. */
public sealed interface StatusRequest<R> extends Request<R> {
    @Call("status")
    record Get() implements StatusRequest<BoxStatus> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** For 1bit-screen.service. The page goes to a file that only root can read, since it may show the API key. */
    @Call("screen")
    record DrawScreen() implements StatusRequest<Said> {}
}
