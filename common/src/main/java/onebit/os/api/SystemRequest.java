package onebit.os.api;

/** Requests about the box as a whole. */
public sealed interface SystemRequest<R> extends Request<R> {
    @Call("reboot")
    record Reboot() implements SystemRequest<Said> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    @Call("poweroff")
    record PowerOff() implements SystemRequest<Said> {}
}
