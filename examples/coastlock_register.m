function answer = coastlock_register(dwell, url)
% COASTLOCK_REGISTER  Send a dwell to the service, from MATLAB or Octave. Needs curl.
%
%   dwell.power = power;    % [range, azimuth, doppler], after fftshift
%   dwell.prf_hz = 5;
%   dwell.carrier_hz = 15e6;
%   dwell.lat = lat;        % [range, azimuth], or the radar's geometry
%   dwell.lon = lon;
%   answer = coastlock_register(dwell);
%   imagesc(answer.labels)  % 0 sea, 1 land, 2 boundary, 255 unknown
%   answer.registration.status

if nargin < 2
    url = 'http://127.0.0.1:8000';
end
file = [tempname '.mat'];
save(file, '-v6', '-struct', 'dwell');  % uncompressed, which is quickest
removal = onCleanup(@() delete(file));

% The shell fills in the key, so that it needs no quoting here.
key = '$COASTLOCK_API_KEY';
if ispc
    key = '%COASTLOCK_API_KEY%';
end
[failed, text] = system(sprintf( ...
    'curl -sS -H "Authorization: Bearer %s" --data-binary @"%s" "%s/v1/register"', key, file, url));
if failed
    error('coastlock:connection', 'no answer from %s: %s', url, text);
end
answer = jsondecode(text);
if isfield(answer, 'error')
    error('coastlock:refused', '%s', answer.error);
end
end
