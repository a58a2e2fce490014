#include "run/scan/failure.hpp"

#include "core/device_error.hpp"
#include "io/output_file.hpp"
#include "run/host.hpp"
#include "run/output_folder.hpp"

namespace warpstep::run {

JobFailure describe_failure(const std::exception_ptr& failure) {
  using Cause = JobFailure::Cause;
  try {
    std::rethrow_exception(failure);
  } catch (const StoppedBeforeStart& error) {
    return {Cause::stop, error.what()};
  } catch (const InputError& error) {
    return {Cause::input, error.what()};
  } catch (const std::exception& error) {
    return {common_fault(failure) ? Cause::fault : Cause::other, cause_of(error)};
  }
}

std::exception_ptr common_fault(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::nested_exception& outer) {
    return common_fault(outer.nested_ptr());
  } catch (const io::WriteError&) {
    return failure;
  } catch (const DeviceError&) {
    return failure;
  } catch (...) {
    return nullptr;
  }
}

}  // namespace warpstep::run
